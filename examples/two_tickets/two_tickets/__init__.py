"""An auction of two tickets. Each version keeps its own file, so old transcripts replay."""
