"""One trial: the proof, the passes of a workload, and a trace."""
