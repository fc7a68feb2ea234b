// One process runs all the tests, so that they share one browser.

import { after } from "node:test";
import { finish } from "./harness.mjs";
import "./agreement.mjs";
import "./columns.mjs";
import "./cursor.mjs";
import "./net.mjs";
import "./time.mjs";
import "./text.mjs";
import "./live.mjs";
import "./batch.mjs";

after(finish);
