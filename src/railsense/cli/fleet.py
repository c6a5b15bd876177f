"""`railsense fleet`."""


def fleet() -> None:
    raise NotImplementedError
