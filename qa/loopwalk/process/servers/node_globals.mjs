// What a call can change outside its own modules, and putting it back.
import fs from "node:fs";
import Module from "node:module";
import timers from "node:timers";

const { defineProperty, deleteProperty, getOwnPropertyDescriptor, ownKeys } = Reflect;
const { is } = Object;
const INTRINSICS = [Array, Buffer, Date, Error, Function, JSON, Map, Math, Number, Object, Promise, RegExp, Set, String, Symbol];
// The listeners of `process` are removed by name, so that signal handlers stop too.
const UNSAVED = new Set(["_events", "_eventsCount"]);
const saved = new Map();
const pending = new Map(); // each timer, with what clears it
let listeners, environment, umask;
let call = 0;

export function watch(object) {
  if (Object(object) !== object || saved.has(object) || Object.isFrozen(object)) return;
  const keys = ownKeys(object).filter((key) => !UNSAVED.has(key));
  saved.set(object, new Map(keys.map((key) => [key, getOwnPropertyDescriptor(object, key)])));
  if (typeof object === "function") watch(object.prototype);
}

export function saveGlobals() {
  trackCallbacks();
  // Libraries mark globals as patched for good, and the next call must find no mark.
  const define = Object.defineProperty;
  Object.defineProperty = (object, key, property) =>
    define(object, key, saved.has(object) && !saved.get(object).has(key) ? { ...property, configurable: true } : property);
  renewStreams();
  Object.getOwnPropertyDescriptors(globalThis); // this loads some globals, which add others
  [globalThis, process, console, fs, fs.promises, timers, Module, Module._extensions, ...INTRINSICS].forEach(watch);
  listeners = new Map(process.eventNames().map((name) => [name, process.rawListeners(name)]));
  environment = { ...process.env };
  umask = process.umask(0o022);
}

// False if something cannot be put back.
export function restoreGlobals() {
  let whole = true;
  for (const [object, properties] of saved) whole = restore(object, properties) && whole;
  for (const name of new Set([...process.eventNames(), ...listeners.keys()])) {
    const [now, then] = [process.rawListeners(name), listeners.get(name) ?? []];
    for (const listener of now) if (!then.includes(listener)) process.removeListener(name, listener);
    for (const listener of then) if (!now.includes(listener)) process.on(name, listener);
  }
  for (const name of Object.keys(process.env)) if (!(name in environment)) delete process.env[name];
  for (const [name, value] of Object.entries(environment)) if (process.env[name] !== value) process.env[name] = value;
  process.umask(umask);
  process.exitCode = undefined;
  renewStreams();
  return whole;
}

function restore(object, properties) {
  let whole = Object.isExtensible(object);
  for (const key of ownKeys(object)) if (!properties.has(key) && !UNSAVED.has(key)) whole &&= deleteProperty(object, key);
  for (const [key, then] of properties) {
    const now = getOwnPropertyDescriptor(object, key);
    if (!now || !is(now.value, then.value) || now.get !== then.get) whole &&= defineProperty(object, key, then);
  }
  return whole;
}

// The outputs are files, so these are the streams that Node would make.
const FileStream = process.stdout.constructor;
const streams = {};
const makers = {
  stdin: () => Object.assign(fs.createReadStream(null, { fd: 0, autoClose: false }), { fd: 0 }),
  stdout: () => outputStream(1),
  stderr: () => outputStream(2),
};
for (const [name, make] of Object.entries(makers)) {
  defineProperty(process, name, { configurable: true, enumerable: true, get: () => (streams[name] ??= make()) });
}

function outputStream(fd) {
  return Object.assign(new FileStream(fd, { autoClose: false }), { _type: "fs", _isStdio: true });
}

function renewStreams() {
  streams.stdin = streams.stdout = streams.stderr = undefined;
  console._stdout = console._stderr = undefined; // it asks `process` again
}

function trackCallbacks() {
  for (const kind of ["Timeout", "Interval", "Immediate"]) {
    const [set, clear] = [timers[`set${kind}`], timers[`clear${kind}`]];
    const tracked = (...args) => {
      const timer = set(...args);
      pending.set(timer, clear);
      return timer;
    };
    globalThis[`set${kind}`] = timers[`set${kind}`] = Object.setPrototypeOf(tracked, set);
  }
  for (const [owner, name] of [[process, "nextTick"], [globalThis, "queueMicrotask"]]) {
    const queue = owner[name];
    owner[name] = (callback, ...args) => {
      const mine = call;
      queue(typeof callback === "function" ? () => mine === call && callback(...args) : callback);
    };
  }
}

export function cancelCallbacks() {
  call += 1;
  for (const [timer, clear] of pending) clear(timer);
  pending.clear();
  for (const request of process._getActiveRequests()) request.oncomplete = () => {};
  for (const handle of process._getActiveHandles()) handle.emit = () => false;
}
