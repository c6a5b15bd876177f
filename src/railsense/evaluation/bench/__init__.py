"""`railsense bench`: each feature beside its baseline, a module a capability."""
