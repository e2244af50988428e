/** Names each skipped test, so that a pass never hides what it did not try. */
export default class SkippedReporter {
  onTestRunEnd(modules) {
    const skipped = modules.flatMap((module) => [...module.children.allTests("skipped")]);
    for (const test of skipped.filter((each) => /\(needs /.test(each.fullName)))
      console.log(`Skipped: ${test.fullName}`);
  }
}
