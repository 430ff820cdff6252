"""The actions and services that Nav2's clients ask for by name."""
