// Emulates ES modules and `fetch`, which browsers block for a site opened from disk.

// The scripts that `build --offline` writes call this object's methods.
// eslint-disable-next-line no-unused-vars
const glossgenOffline = (() => {
  const loader = /** @type {HTMLScriptElement} */ (document.currentScript);
  const root = new URL("../../", loader.src).href;
  /** A relative path in `from "..."`, `import "..."` or `import("...")`. */
  const RELATIVE_IMPORT = /(\bfrom\s*|\bimport\s*\(?\s*)(["'])(\.\.?\/[^"']+)\2/g;
  /** @type {Map<Element | null, (text: string) => void>} */
  const waiting = new Map();

  /**
   * @param {string} type
   * @param {string} text
   */
  function addScript(type, text) {
    document.head.append(Object.assign(document.createElement("script"), { type, text }));
  }

  /**
   * Converts a module to a `data:` URL. Such a URL has no base, so relative imports and `import.meta.url` are made
   * absolute.
   * @param {string} source
   * @param {string} url
   */
  function asDataUrl(source, url) {
    const text = source
      .replace(RELATIVE_IMPORT, (_, before, _quote, path) => before + JSON.stringify(new URL(path, url)))
      .replaceAll("import.meta.url", () => JSON.stringify(url));
    return `data:text/javascript;charset=utf-8,${encodeURIComponent(text)}`;
  }

  /** @param {Record<string, string>} sources The source of each script in the site, keyed by path. */
  function provideModules(sources) {
    const imports = Object.entries(sources).map(([path, source]) => {
      const url = new URL(path, root).href;
      return [url, asDataUrl(source, url)];
    });
    addScript("importmap", JSON.stringify({ imports: Object.fromEntries(imports) }));
    addEventListener("DOMContentLoaded", () => {
      for (const script of document.querySelectorAll("script[type=glossgen-module]")) {
        const { src, text } = /** @type {HTMLScriptElement} */ (script);
        addScript("module", src ? `import ${JSON.stringify(src)};` : text);
      }
    });
  }

  /** @param {string} text The file content, passed by the wrapper script that is running. */
  function provideFile(text) {
    waiting.get(document.currentScript)?.(text);
  }

  /**
   * Reads a file by loading its wrapper script.
   * @param {string} path
   * @returns {Promise<Response>}
   */
  function readCopy(path) {
    const script = Object.assign(document.createElement("script"), { src: new URL(`files/${path}.js`, loader.src) });
    return new Promise((resolve, reject) => {
      waiting.set(script, (text) => resolve(new Response(text)));
      script.onerror = () => reject(new TypeError(`${path} cannot be read from disk`));
      document.head.append(script);
    }).finally(() => {
      waiting.delete(script);
      script.remove();
    });
  }

  const nativeFetch = fetch;
  globalThis.fetch = (resource, options) => {
    const url = new URL(resource instanceof Request ? resource.url : resource, location.href);
    if (url.protocol !== "file:" || !url.href.startsWith(root)) return nativeFetch(resource, options);
    return readCopy(url.pathname.slice(new URL(root).pathname.length));
  };

  return { provideModules, provideFile };
})();
