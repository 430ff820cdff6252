"""What every program is built on: its threads, clock, parameters and topics."""
