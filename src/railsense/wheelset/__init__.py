"""The adhesion class from the twist of an axle: a second opinion, which never feeds the adhesion estimate."""
