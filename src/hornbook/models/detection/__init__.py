"""Networks that find objects. `detector` says what each takes and gives.

A box is left, top, right, bottom, in pixels of the network's input.
"""
