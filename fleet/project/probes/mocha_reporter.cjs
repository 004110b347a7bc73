// A mocha reporter that prints each result and appends it to the fleet's report.
"use strict";
const fs = require("fs");
const path = require("path");

const { FLEET_TEST_REPORT: report, FLEET_TEST_ROOT: root } = process.env;
const statuses = { test: "unfinished", pass: "passed", fail: "failed", pending: "skipped" };

module.exports = function (runner) {
  for (const [event, status] of Object.entries(statuses)) {
    runner.on(event, (ended, error) => {
      const test = [path.relative(root, ended.file || root), ...ended.titlePath()].join("::");
      const detail = String(error?.message ?? "").slice(0, 4000);
      fs.appendFileSync(report, JSON.stringify({ test, status, detail }) + "\n");
      if (event !== "test") console.log(status, test, detail);
    });
  }
};
