"""The Python verbs, which join a catalogue entry to its task and to the engine."""
