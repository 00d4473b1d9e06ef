"""What `hornbook inspect` shows of a trained model on one input. Each view has a module, and `views.py` chooses one."""
