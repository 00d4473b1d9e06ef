"""Expert systems, semantic networks and question answering."""
