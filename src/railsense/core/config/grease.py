from railsense.core.config.base import Section


class GreaseConfig(Section):
    pass
