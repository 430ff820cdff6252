"""State-lattice search, for a body whose heading decides where it fits."""
