"""The one training loop and what it needs. It knows no model or task by name."""
