"""Building the catalogue. Each plugin is loaded on its own, whole or not at all."""

import sys
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout
from functools import cache, partial
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

import pluggy

from prefixlab.core.errors import InputError, located, unknown
from prefixlab.core.models import Model
from prefixlab.core.tables import Table, toml_files
from prefixlab.extensions import hooks
from prefixlab.session.steps import STEPS
from prefixlab.vendors.catalogue import Catalogue
from prefixlab.vendors.data import VendorData, build_models, read_vendor_file
from prefixlab.vendors.plugins import Plugin, describe_exception
from prefixlab.vendors.vendor import Vendor

BUNDLED = "bundled"

_HOOKS = [name for name in vars(hooks) if name.startswith(f"{hooks.GROUP}_")]


def load_catalogue(*, third_party: bool = True, files: Iterable[Path] = ()) -> Catalogue:
    """The bundled plugins, then the other installed ones, then a user's own data `files`."""
    loader = _Loader()
    found = [(_described(point), point) for point in entry_points(group=hooks.GROUP)]
    for plugin, point in sorted(found, key=lambda pair: (pair[0].origin != BUNDLED, pair[0].name)):
        if plugin.origin == BUNDLED or (third_party and not _lies_in_working_directory(point)):
            loader.load(plugin, partial(_offered, plugin, point))
    for path in files if third_party else ():
        loader.load(Plugin(path.stem, str(path)), partial(list, [Vendor(path)]))
    return loader.catalogue


installed = cache(load_catalogue)


def _described(point: EntryPoint) -> Plugin:
    metadata = point.dist.metadata if point.dist else None
    name, version = (metadata["Name"], metadata["Version"]) if metadata else ("", "")
    return Plugin(
        point.name, BUNDLED if name == hooks.GROUP else name, version, point.module.partition(".")[0]
    )


def _lies_in_working_directory(point: EntryPoint) -> bool:
    """Python can have that folder on its path, and then finds packages there that nobody installed."""
    folder = Path(str(point.dist.locate_file(""))).resolve() if point.dist else None
    return folder == Path.cwd() and folder.name not in ("site-packages", "dist-packages")


def _offered(plugin: Plugin, point: EntryPoint) -> list[Vendor]:
    """A package with no hook for them offers the vendor.toml and the lessons/ that it holds."""
    module = point.load()
    # One manager a plugin: in a shared one, a hook that raises loses every plugin's result.
    manager = pluggy.PluginManager(hooks.GROUP)
    manager.add_hookspecs(hooks)
    manager.register(module, point.name)
    implemented = [caller.name for caller in manager.get_hookcallers(module) or ()]
    for name in set(implemented) - set(_HOOKS):
        raise unknown("hook", name, _HOOKS)
    for name in (set(_HOOKS) & set(dir(module))) - set(implemented):
        raise InputError(f"{name} lacks the @hookimpl decorator")
    folders = [Path(folder) for folder in getattr(module, "__path__", ())]
    vendors = [vendor for offered in manager.hook.prefixlab_vendors() for vendor in offered]
    vendors = vendors or [
        Vendor(folder / "vendor.toml") for folder in folders if (folder / "vendor.toml").exists()
    ]
    plugin.lessons = [Path(path) for offered in manager.hook.prefixlab_lessons() for path in offered]
    plugin.lessons = plugin.lessons or [path for folder in folders for path in toml_files(folder / "lessons")]
    if "prefixlab_formats" in implemented:
        plugin.formats = lambda: [one for offered in manager.hook.prefixlab_formats() for one in offered]
    if not (vendors or plugin.lessons or plugin.formats):
        raise InputError(f"{point.value} offers nothing: it has no hook, vendor.toml or lessons")
    return vendors


class _Loader:
    def __init__(self) -> None:
        self.catalogue = Catalogue(STEPS)
        self._data: dict[str, VendorData] = {}

    def load(self, plugin: Plugin, offered: Callable[[], list[Vendor]]) -> None:
        self.catalogue.plugins.append(plugin)
        try:
            # What a plugin prints must not get into a command's JSON.
            with redirect_stdout(sys.stderr):
                self._add(plugin, offered())
        except (Exception, SystemExit) as error:
            plugin.fault, plugin.lessons, plugin.formats = describe_exception(error), [], None

    def _add(self, plugin: Plugin, offered: list[Vendor]) -> None:
        vendors: dict[str, Vendor] = {}
        data: dict[str, VendorData] = {}
        tables: dict[str, dict[str, Table]] = {}
        models: list[Model] = []
        for vendor in offered:
            with located(vendor.data):
                file = read_vendor_file(vendor.data)
                origin = plugin.origin if plugin.package else vendor.data.name
                if file.vendor not in self._data:
                    vendors[file.vendor], vendor.usage_shape = vendor, file.usage
                    data[file.vendor] = VendorData(file, origin)
                    tables[file.vendor] = data[file.vendor].tables
                elif type(vendor) is Vendor:
                    vendor = self.catalogue.vendors[file.vendor]
                    tables[file.vendor] = self._data[file.vendor].amended(file, origin)
                else:
                    raise InputError(f"it claims the vendor {file.vendor}, which is installed already")
                if not tables[file.vendor]:
                    raise InputError("it lists no model; add a table such as [models.NAME]")
                models += map(vendor.prepare, build_models(file.vendor, tables[file.vendor]))
        self.catalogue.add(vendors, models)
        self._data |= data
        for vendor_id, changed in tables.items():
            self._data[vendor_id].tables |= changed
        plugin.models = [model.id for model in models]
