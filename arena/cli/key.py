from arena.cli import options
from arena.cli.output import print_json


def key(data: options.Data = None, as_json: options.AsJson = False) -> None:
    """Print your key as a player, in the form that reserves a seat for it."""
    from arena.store.folder import DataFolder

    public = DataFolder(data).seat_key().public
    if as_json:
        print_json({"key": public.text})
    else:
        print(f"key:{public.text}")
