from railsense.core.config.base import Section


class WheelsetConfig(Section):
    pass
