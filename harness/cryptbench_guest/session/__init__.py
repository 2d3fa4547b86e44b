"""pytest, and the programs that the host starts."""
