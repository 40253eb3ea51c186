"""An experiment's report: figures recomputed from its transcripts, as a page and as tables."""
