from arena.cli import options
from arena.cli.serve import arena_in


def mcp(
    data: options.Data = None,
    database: options.Database = None,
    published: options.Published = None,
    own: options.Own = None,
) -> None:
    """Run an arena for one MCP host, over standard input and output."""
    from arena.server.listener import serve_stdio

    with arena_in(data, database, published, own) as operations:
        serve_stdio(operations)
