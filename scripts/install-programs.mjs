// Installs every outside program that tests use. It needs root on Debian or Ubuntu, and micromamba.

import { installMissing, PROGRAMS } from "./programs.mjs";

installMissing(PROGRAMS);
