"""What happens to findings after a run: holding, replaying and comparing them."""
