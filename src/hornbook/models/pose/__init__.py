"""Networks that find the joints of people, or of anything else with a skeleton."""
