"""Building the catalogue from the installed plugins."""

from importlib.metadata import EntryPoint, entry_points

import pluggy

from prefixlab.core.errors import located
from prefixlab.core.tables import convert, parse_toml, read_text
from prefixlab.extensions import hooks
from prefixlab.session.steps import STEPS
from prefixlab.vendors.catalogue import Catalogue
from prefixlab.vendors.data import VendorFile, build_models
from prefixlab.vendors.vendor import Vendor


def load_catalogue() -> Catalogue:
    catalogue = Catalogue(STEPS)
    for point in sorted(entry_points(group=hooks.GROUP), key=lambda point: point.name):
        try:
            for vendor in _vendors(point):
                with located(vendor.data):
                    file = convert(parse_toml(read_text(vendor.data)), VendorFile)
                    catalogue.add(file.vendor, vendor, build_models(file))
        except Exception as error:
            catalogue.faults.append(f"plugin {point.name}: {error}")
    return catalogue


def _vendors(point: EntryPoint) -> list[Vendor]:
    # One manager a plugin: in a shared one, a hook that raises loses every plugin's result.
    manager = pluggy.PluginManager(hooks.GROUP)
    manager.add_hookspecs(hooks)
    manager.register(point.load(), point.name)
    manager.check_pending()
    return [vendor for vendors in manager.hook.prefixlab_vendors() for vendor in vendors]
