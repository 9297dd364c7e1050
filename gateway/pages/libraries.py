"""The browser libraries, read out of their pinned WebJars so that no page needs an outside request."""

from pathlib import Path
from zipfile import ZipFile

from graph_store.embedded import Cache, Pins

BROWSER = Pins.read("the browser libraries", Path(__file__).with_name("browser.pins"))

# For each WebJar, the names under /static/lib/ of the files that the pages use.
FILES = {
    "graphiql": {"graphiql.js": "graphiql.min.js", "graphiql.css": "graphiql.min.css"},
    "preact": {"preact.js": "dist/preact.module.js", "preact-hooks.js": "hooks/dist/hooks.module.js"},
    "react": {"react.js": "umd/react.production.min.js"},
    "react-dom": {"react-dom.js": "umd/react-dom.production.min.js"},
}


def library_files(cache: Cache) -> dict[str, bytes]:
    files = {}
    for artifact, jar in zip(BROWSER.artifacts, cache.jars(BROWSER), strict=True):
        with ZipFile(jar) as archive:
            for name, path in FILES[artifact.name].items():
                files[name] = archive.read(
                    f"META-INF/resources/webjars/{artifact.name}/{artifact.version}/{path}"
                )
    # A browser resolves a bare module name only by an import map, which is an inline script.
    files["preact-hooks.js"] = files["preact-hooks.js"].replace(b'from"preact"', b'from"./preact.js"')
    return files
