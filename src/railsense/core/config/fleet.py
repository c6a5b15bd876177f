from railsense.core.config.base import Section


class FleetConfig(Section):
    pass
