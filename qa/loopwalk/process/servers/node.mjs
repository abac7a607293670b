// Keeps a Node tool compiled, and runs all its modules afresh for each call.
import fs from "node:fs";
import { Session } from "node:inspector";
import path from "node:path";
import { promiseHooks } from "node:v8";
import { cancelCallbacks, restoreGlobals, saveGlobals } from "./node_globals.mjs";
import { forgetModules, runMain, takeOverModules } from "./node_modules.mjs";

const OWN_FLAGS = 3;
const [script, workspace, socket] = process.argv.slice(2);
const { readSync, writeSync } = fs;
const { parse, stringify } = JSON;
const { setImmediate, setTimeout } = globalThis;
const { reallyExit, nextTick, getActiveResourcesInfo } = process;
const flags = process.execArgv.slice(0, -OWN_FLAGS);
const inspector = new Session();
const buffer = Buffer.alloc(1 << 16);
let running = false;
let mainHasEnded = false;

// It blocks, so that the server holds no handle and the event loop empties when a call is over.
function readCall() {
  let line = "";
  while (!line.endsWith("\n")) {
    const size = readSync(Number(socket), buffer);
    if (!size) reallyExit(0);
    line += buffer.latin1Slice(0, size);
  }
  return parse(line);
}

function serve() {
  const call = readCall();
  process.chdir(call.cwd);
  process.argv = [process.execPath, path.resolve(script), ...call.args];
  process.execArgv = [...flags];
  running = true;
  mainHasEnded = false;
  runMain(script, () => (mainHasEnded = true));
}

// Unlike a thrown error, this runs no `catch` and no `finally`.
function terminate() {
  inspector.post("Runtime.terminateExecution");
  for (;;);
}

function send(reply) {
  writeSync(Number(socket), `${stringify(reply)}\n`);
}

function giveUp(why) {
  send({ lost: why });
  reallyExit(0);
}

function end(reply) {
  running = false;
  process._exiting = false;
  cancelCallbacks();
  if (!restoreGlobals()) giveUp("it changed a global object for good");
  forgetModules();
  // Terminating in a promise's callback drops all that are queued.
  const unhook = promiseHooks.onBefore(terminate);
  // One turn of each queue shows that the event loop still works.
  setTimeout(() =>
    setImmediate(() => {
      unhook();
      nextTick(() => {
        if (getActiveResourcesInfo().length) giveUp("it exited while work was under way");
        send(reply);
        setImmediate(serve);
      });
    }),
  );
}

function decline(why) {
  end({ declined: why });
  terminate();
}

function onIdle() {
  if (!running) reallyExit(0);
  // The tool's own listeners come first, and may start more work.
  nextTick(() => {
    if (!running || getActiveResourcesInfo().length) return;
    if (!mainHasEnded) return end({ declined: "its top-level await never ended" });
    process._exiting = true;
    process.emit("exit", process.exitCode ?? 0);
    end({ code: process.exitCode & 0xff });
  });
}

function onUncaught(error) {
  if (!running) reallyExit(0);
  // Only a real process prints the true stack.
  if (process.listenerCount("uncaughtException") > 1) return;
  end({ declined: `it threw an uncaught error (${String(error?.message).slice(0, 100)})` });
}

// Node gives most warnings once in a process.
function onWarning() {
  giveUp("Node gave a warning");
}

inspector.connect();
const printers = process.listeners("warning");
process.removeAllListeners("warning");
takeOverModules(workspace, decline);
process.once("beforeExit", () => {
  for (const listener of printers.length ? [onWarning, ...printers] : []) process.on("warning", listener);
  process.on("beforeExit", onIdle).on("uncaughtException", onUncaught);
  process.reallyExit = (code) => {
    end({ code: code & 0xff });
    terminate();
  };
  saveGlobals();
  setImmediate(serve);
});
