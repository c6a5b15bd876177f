"""From placed readings to how much grease each piece of rail has."""
