"""Giving a text its class, and each word of a sentence its tag."""
