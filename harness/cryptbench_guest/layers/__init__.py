"""The parts of a volume that do not encrypt, and the chain that joins any parts."""
