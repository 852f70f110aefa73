"""Trains `learned` on generated scenes that share nothing with the evaluation categories."""
