// Loaded by every Node process of a test run: makes jest, vitest and mocha write per-test
// results, whichever script or Makefile started them.
"use strict";
const fs = require("fs");
const path = require("path");

const { FLEET_TEST_REPORT: report, FLEET_TEST_ROOT: root, FLEET_TEST_WATCH: watch } = process.env;
const script = process.argv[1] || "";
const tell = (fact) => fs.appendFileSync(report, JSON.stringify(fact) + "\n");
const output = (name) => path.join(path.dirname(report), `${process.pid}.${name}`);

const runners = {
  jest: {
    script: /node_modules\/(\.bin\/jest|jest(-cli)?\/bin\/jest\.js|react-scripts\/scripts\/test\.js)$/,
    results: () => ["--json", `--outputFile=${output("jest.json")}`, "--bail=0"],
    coverage: (files) => [
      "--coverage",
      "--coverageReporters=json",
      "--coverageThreshold={}",
      `--coverageDirectory=${output("coverage")}`,
      ...files.map((file) => `--collectCoverageFrom=${file}`),
    ],
  },
  vitest: {
    script: /node_modules\/(\.bin\/vitest|vitest\/vitest\.mjs)$/,
    results: () => [
      "--reporter=default",
      "--reporter=json",
      `--outputFile.json=${output("vitest.json")}`,
    ],
    coverage(files) {
      const provider = process.env.FLEET_TEST_VITEST_COVERAGE;
      if (!provider) return [];
      const link = path.join(root, "node_modules/@vitest/coverage-v8");
      if (!fs.existsSync(link)) {
        fs.mkdirSync(path.dirname(link), { recursive: true });
        fs.symlinkSync(provider, link);
      }
      process.argv = process.argv.filter((word) => !word.startsWith("--coverage"));
      return [
        "--coverage.enabled",
        "--coverage.provider=v8",
        "--coverage.reporter=json",
        "--coverage.reportOnFailure",
        `--coverage.reportsDirectory=${output("coverage")}`,
        ...["lines", "functions", "branches", "statements"].map(
          (kind) => `--coverage.thresholds.${kind}=0`,
        ),
        ...files.map((file) => `--coverage.include=${file}`),
      ];
    },
  },
  mocha: {
    script: /node_modules\/(\.bin\/_?mocha|mocha\/bin\/_?mocha(\.js)?)$/,
    results: () => ["--reporter", path.join(__dirname, "mocha_reporter.cjs"), "--no-bail"],
    coverage: () => [],
  },
};

const name = Object.keys(runners).find((each) => runners[each].script.test(script));
if (report && name && !process.env.FLEET_TEST_RUNNER && !process.env.NODE_TEST_CONTEXT) {
  process.env.FLEET_TEST_RUNNER = name;
  tell({ runner: name });
  const covering = watch ? runners[name].coverage(JSON.parse(fs.readFileSync(watch, "utf8"))) : [];
  process.argv.push(...runners[name].results(), ...covering);
}

// V8 writes coverage at exit, so a process that is killed leaves a gap.
if (report && watch && script.startsWith(root) && !script.includes("node_modules")) {
  tell({ processes: 1 });
  process.on("exit", () => tell({ processes: -1 }));
}
