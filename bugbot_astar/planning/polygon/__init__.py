"""Plans for a body that is not round, whose heading decides where it fits."""
