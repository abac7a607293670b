"""A warm Node tool answers as a real process does, or declines."""

import contextlib

import psutil
import pytest

from loopwalk.model.invocation import Invocation
from loopwalk.model.result import Kind
from loopwalk.process.resident import NotWarm
from warm.tools import assert_warm_is_real, tool, unchecked, warmed

ALIKE = {
    "module-state": "console.log(require('./counter.cjs').next(), require.main === module)",
    "arguments": "console.log(process.argv.slice(1), process.execArgv, process.cwd())",
    "globals": "globalThis.n = (globalThis.n ?? 0) + 1; Array.prototype.m ??= n; console.log(n, [].m++)",
    "marks": "const k = Symbol.for('k'); console.log(k in fs); Object.defineProperty(fs, k, { value: 1 })",
    "patched-builtin": "const p = require('path'), j = p.join; p.join = () => j(j(), 'x'); say(p.join())",
    "frozen-builtin": "say(require('constants').O_RDONLY)",
    "patched-stream": "const o = process.stdout, w = o.write; o.write = (t) => w.call(o, '>' + t); say(1)",
    "environment": "say(process.env.A, process.env.TERM); process.env.A = 1; delete process.env.TERM",
    "umask": "put('a'); process.umask(0o077); put('b')",
    "folder": "put('a'); process.chdir(process.env.HOME); put('b')",
    "exit-code": "say(process.exitCode); process.exitCode = 3",
    "exit-listener": "process.on('exit', (code) => { say('bye', code); process.exitCode = 4 })",
    "more-work": "process.once('beforeExit', () => setTimeout(() => say('late'), 5))",
    "exit": "try { say(1); process.exit(258) } catch { put('caught') } finally { put('finally') }",
    "exit-with-queues": "Promise.resolve().then(() => put('a')); process.nextTick(put, 'b'); "
    "setTimeout(put, 0, 'c'); setImmediate(put, 'd'); queueMicrotask(() => put('e')); process.exit(2)",
    "exit-in-timer": "setInterval(() => process.exit(5), 1)",
    "exit-in-callback": "fs.stat('.', () => { process.exit(6); put('a') })",
    "exit-after-await": "fs.promises.writeFile('a', '').then(() => process.exit(7)).finally(() => put('b'))",
    "exit-after-child": "require('child_process').spawn('echo', ['hi'], { stdio: 'inherit' })"
    ".on('exit', process.exit)",
    "idle-timer": "setTimeout(say, 1e6).unref(); setTimeout(say, 100, 'due'); "
    "process.on('exit', () => setTimeout(say, 20, 'stale').unref())",
    "handled-error": "process.on('uncaughtException', (error) => say(error.message)); throw new Error('no')",
    "empty-input": "process.stdin.on('data', say).on('end', () => say('end'))",
    "import": "import('./part.mjs').then((part) => say(part.next()))",
}
DECLINED = {
    "uncaught error": "null.x",
    "stack trace": "console.error(new Error('shown').stack)",
    "gave a warning": "process.emitWarning('old')",
    "from the project": "fs.writeFileSync('c.cjs', ''); require(process.cwd() + '/c.cjs')",
    "socket open": "fs.openSync('held', 'w')",
    "under way": "require('net').createServer().listen(0, '127.0.0.1', () => process.exit(0))",
    "for good": "Object.freeze(Math)",
    "ended its own process": "process.kill(process.pid, 'SIGKILL')",
    "process running": "require('child_process').spawn('sleep', ['9'], { stdio: 'ignore' }).unref()",
}
MAIN = """#!/usr/bin/env node
const fs = require('fs');
const say = (...words) => console.log(...words), put = (name) => fs.writeFileSync(name, 'x');
switch (process.argv[2]) {
"""
PARTS = {
    "counter.cjs": "let n = 0; exports.next = () => ++n;",
    "part.mjs": "let n = 0; export const next = () => ++n;",
}


@pytest.fixture(scope="module")
def executor(tmp_path_factory):
    cases = "".join(f"case '{name}': {{ {code}; break }}\n" for name, code in (ALIKE | DECLINED).items())
    with contextlib.ExitStack() as stack:
        with contextlib.chdir(tmp_path_factory.mktemp("node")):
            tool({"main.cjs": MAIN + cases + "}", **PARTS})
            executor = stack.enter_context(warmed())
        yield executor


@pytest.mark.parametrize("case", ALIKE)
def test_a_call_starts_afresh_and_ends_as_a_process_does(executor, case):
    assert any(assert_warm_is_real(executor, case, "naïve ✓"))


@pytest.mark.parametrize("why", DECLINED)
def test_what_it_cannot_follow_is_declined_and_the_next_call_is_sound(executor, why):
    with pytest.raises(NotWarm, match=why):
        unchecked(executor, executor.warm, why)
    assert unchecked(executor, executor.warm, "module-state")[1] == "1 true\n"


def test_es_modules_run_afresh():
    main = """
        import fs, { writeFileSync } from 'fs';
        import { argv, exit } from 'node:process';
        import { createRequire } from 'node:module';
        import { next } from './part.mjs';
        import { next as other } from './counter.cjs';
        import name from 'dependency';
        const [a, b] = await Promise.all([import('./part.mjs'), import('./late.js')]);
        await fs.promises.writeFile('out', argv[2]);
        const manifest = createRequire(import.meta.url)('./package.json');
        console.log(next(), other(), a.next(), b.seen, name, manifest);
        console.log(import.meta.url.endsWith('/main.mjs'), await import('missing').catch((e) => e.code));
        exit(3);
        writeFileSync('never', '');
    """
    files = {
        "package.json": '{"type": "module"}',
        "late.js": "import { next } from './part.mjs'; export const seen = next();",
        "node_modules/dependency/package.json": '{"exports": {"import": "./i.mjs", "require": "./r.js"}}',
        "node_modules/dependency/i.mjs": "export default 'imported';",
    }
    tool({"main.mjs": main, **PARTS, **files})
    with warmed() as executor:
        code, said, _, written = assert_warm_is_real(executor, "text")
    assert (code, list(written)) == (3, ["out"])
    assert said == "2 1 3 1 imported { type: 'module' }\ntrue ERR_MODULE_NOT_FOUND\n"


def test_a_hang_is_left_to_a_real_process_and_nothing_outlives_the_search():
    tool({"main.cjs": "require('fs').appendFileSync('a', 'x'); while (process.argv[2]);"}, "timeout = 2")
    before = psutil.Process().children(recursive=True)
    with warmed() as executor:
        hung = executor.call(executor.start, Invocation(["hang"]))
        assert (hung.result.kind, hung.world.text("a")) == (Kind.TIMEOUT, "x")
        executor.call(executor.start, Invocation([]))
    left = [child for child in psutil.Process().children(recursive=True) if child not in before]
    assert not [child for child in left if "node" in child.name()]
