from railsense.core.config.base import Section


class CarriageConfig(Section):
    pass
