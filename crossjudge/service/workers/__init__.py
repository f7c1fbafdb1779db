"""Executing runs on many machines. The queue is Procrastinate's, in the ledger's database."""
