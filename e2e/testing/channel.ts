// A conda channel, a pip index and a CRAN of the test's own, in one folder that is served on loopback.

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createReadStream, existsSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { strToU8, zipSync } from "fflate";
import { CondaChannel, PREFIX } from "../../scripts/conda-channel";
import { writeFiles } from "./folders";

export class Mirror {
  /** The paths that have been asked for. */
  requests = [];
  isDown = false;
  #channel;

  constructor(folder) {
    this.folder = folder;
    this.#channel = new CondaChannel(folder);
  }

  static async start(folder) {
    const mirror = new Mirror(folder);
    mirror.server = createServer((request, response) => mirror.#answer(request, response)).listen(0, "127.0.0.1");
    await once(mirror.server, "listening");
    mirror.url = `http://127.0.0.1:${mirror.server.address().port}`;
    return mirror;
  }

  /** For the pool's rules. */
  get sources() {
    return { condaMirror: this.url, pipIndex: `${this.url}/simple`, cranMirror: `${this.url}/cran`, proxy: "" };
  }

  /** It answers as a proxy too, for any host. */
  #answer(request, response) {
    this.requests.push(request.url);
    const path = join(this.folder, new URL(request.url, this.url).pathname.replace(/\/$/, "/index.html"));
    if (this.isDown || !existsSync(path) || !statSync(path).isFile()) return void response.writeHead(404).end();
    const type = path.endsWith(".html") ? "text/html" : "application/octet-stream";
    createReadStream(path).pipe(
      response.writeHead(200, { "content-type": type, "content-length": statSync(path).size }),
    );
  }

  /** Adds a package to conda-forge. Its files in `bin` can be run. */
  conda(name, version, files, depends = []) {
    this.#channel.add(name, version, files, depends);
    return this;
  }

  /** A virtual environment of the machine's own Python stands in for conda-forge's, which is 100 MB. */
  python(version = "3.12.0") {
    const venv = { "pyvenv.cfg": "home = /usr/bin\ninclude-system-site-packages = true\n" };
    const links = "for name in python python3; do ln -s /usr/bin/python3 $PREFIX/bin/$name; done\n";
    return this.conda("python", version, { ...venv, "bin/.python-post-link.sh": links }).conda("pip", "23.0", {
      "share/pip": "",
    });
  }

  /** Likewise for R, with the real renv from this folder. */
  r(renv) {
    const Rscript = `#!/bin/sh\nR_LIBS=${PREFIX}/lib/R/library exec /usr/bin/Rscript "$@"\n`;
    execFileSync("tar", ["-czf", join(this.folder, "renv.tgz"), "renv"], { cwd: dirname(renv) });
    return this.conda("r-base", "4.2.0", { "bin/Rscript": Rscript }).conda("r-renv", "1.0", {
      "lib/R/library/renv.tgz": readFileSync(join(this.folder, "renv.tgz")),
      "bin/.r-renv-post-link.sh": "cd $PREFIX/lib/R/library && tar -xzf renv.tgz\n",
    });
  }

  /** Adds a package with one module to the pip index. */
  wheel(name, code) {
    const file = `${name}-1.0-py3-none-any.whl`;
    writeFiles(this.#made("simple", name), {
      [file]: wheelOf(name, code),
      "index.html": `<a href="${file}">${file}</a>`,
    });
    return this;
  }

  /** Adds a package to the CRAN. */
  cran(name, version, code) {
    const description = `Package: ${name}\nVersion: ${version}\nTitle: T\nDescription: D.\nLicense: MIT\nAuthor: A\nMaintainer: A <a@example.org>\n`;
    const files = { DESCRIPTION: description, NAMESPACE: 'exportPattern("^[a-z]")\n', "R/code.R": code };
    const source = writeFiles(this.#made("sources", name), files);
    const contrib = writeFiles(this.#made("cran", "src", "contrib"), {
      PACKAGES: `Package: ${name}\nVersion: ${version}\n`,
    });
    execFileSync("tar", ["-czf", join(contrib, `${name}_${version}.tar.gz`), name], { cwd: dirname(source) });
    return this;
  }

  #made(...names) {
    mkdirSync(join(this.folder, ...names), { recursive: true });
    return join(this.folder, ...names);
  }

  close() {
    this.server.close().closeAllConnections();
  }
}

export function wheelOf(name, code) {
  const info = `${name}-1.0.dist-info`;
  const files = {
    [`${name}.py`]: code,
    [`${info}/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: 1.0\n`,
    [`${info}/WHEEL`]: "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    [`${info}/RECORD`]: "",
  };
  return Buffer.from(zipSync(Object.fromEntries(Object.entries(files).map(([path, text]) => [path, strToU8(text)]))));
}

/** A program that has its own folder written into it, and a script that sets a variable when conda activates it. */
export const GREETER = {
  "bin/greet": `#!/bin/sh\necho "$(cat ${PREFIX}/share/greeting) $GREETER_DATA"\n`,
  "share/greeting": "hello",
  "etc/conda/activate.d/greeter.sh": 'export GREETER_DATA="$CONDA_PREFIX/share"\n',
};
