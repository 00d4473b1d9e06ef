"""Search, logic, knowledge and early language systems. None of them imports torch."""
