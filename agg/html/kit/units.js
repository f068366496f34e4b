// Spells figures as the commands do: "1.25 kJ", "~1.25 kJ" for an estimate,
// "≥ 1.25 kJ" for a lower bound, and a dash for what is missing.
import {html} from './dom.js';

/** @typedef {number|{about: number}|null|undefined} Amount */
/** @typedef {Amount|{least: Amount}} Figure */
/** @typedef {Figure|string|boolean} Value */
/**
 * @typedef {'text'|'prose'|'flag'|'integer'|'number'|'share'|'change'|
 *     'seconds'|'bytes'|'bytesPerS'|'joules'|'kwh'|'watts'|'hertz'|'money'|
 *     'coreHours'|'nodeHours'|'kilograms'|'flopsPerS'} Kind
 * 'prose' is text that is too long for a column. A 'kwh' is given in joules.
 */
/** @typedef {{size: number, name: string}} Unit */

export const MISSING = '–';

/**
 * @param {number} size of the first
 * @param {number} step
 * @param {string} names
 * @returns {Unit[]}
 */
function unitsOf(size, step, names) {
  return names.split(' ').map((name, i) => ({size: size * step ** i, name}));
}

/** @type {Partial<Record<Kind, Unit[]>>} */
const UNITS = {
  share: [{size: 0.01, name: '%'}],
  kilograms: unitsOf(1e-6, 1000, 'mg g kg t'),
  seconds: unitsOf(1e-9, 1000, 'ns µs ms s'),
  bytes: unitsOf(1, 1024, 'B KiB MiB GiB TiB PiB EiB'),
  bytesPerS: unitsOf(1, 1000, 'B/s kB/s MB/s GB/s TB/s PB/s'),
  flopsPerS: unitsOf(1, 1000, 'FLOP/s kFLOP/s MFLOP/s GFLOP/s TFLOP/s'),
  joules: unitsOf(1, 1000, 'J kJ MJ GJ TJ'),
  kwh: unitsOf(3600, 1000, 'Wh kWh MWh GWh'),
  watts: unitsOf(1, 1000, 'W kW MW'),
  hertz: unitsOf(1, 1000, 'Hz kHz MHz GHz'),
};

/**
 * The largest unit in which `number` is at least 1.
 * @param {Kind} kind
 * @param {number} number
 * @returns {Unit}
 */
export function unitFor(kind, number) {
  const units = UNITS[kind] ?? [{size: 1, name: ''}];

  return units.find(unit => Math.abs(number) / unit.size < 999.5) ??
      units[units.length - 1];
}

/**
 * @param {Value} value
 * @returns {number} NaN if it is missing, or text
 */
export function numberOf(value) {
  if (typeof value === 'number') return value;
  if (!value || typeof value !== 'object') return NaN;
  return 'least' in value ? numberOf(value.least) : value.about;
}

/** @param {Value} value @returns {boolean} */
export function isEstimate(value) {
  if (!value || typeof value !== 'object') return false;
  return 'least' in value ? isEstimate(value.least) : true;
}

/** @param {Value} value */
export function isLowerBound(value) {
  return !!value && typeof value === 'object' && 'least' in value;
}

/** @param {Value} value */
export function isKnown(value) {
  return typeof value === 'string' || typeof value === 'boolean' ||
      Number.isFinite(numberOf(value));
}

/**
 * A result that is as doubtful as the figures that it was made of.
 * @param {number} number
 * @param {...Figure} inputs
 * @returns {Amount}
 */
export function derived(number, ...inputs) {
  if (!Number.isFinite(number)) return null;
  return inputs.some(isEstimate) ? {about: number} : number;
}

/**
 * @param {Figure} value
 * @param {boolean} isPartial whether some of it was not measured
 * @returns {Figure}
 */
export function atLeast(value, isPartial) {
  const least = derived(numberOf(value), value);

  return isPartial && least !== null ? {least} : value;
}

/** @param {Figure} top @param {Figure} bottom */
export function ratio(top, bottom) {
  return derived(numberOf(top) / numberOf(bottom), top, bottom);
}

/**
 * @param {Value[]} values
 * @returns {number} the largest that is known, and at least 0
 */
export function largest(values) {
  return values.map(numberOf).reduce((most, n) => n > most ? n : most, 0);
}

/** @param {number} number */
function threeDigits(number) {
  const size = Math.abs(number);

  if (size < 0.1) return String(Number(number.toPrecision(3)));
  if (size >= 99.95) return Math.round(number).toLocaleString('en-US');
  return number.toFixed(size >= 9.995 ? 1 : 2);
}

/** @param {number} number */
function twoPlaces(number) {
  return String(Math.floor(number)).padStart(2, '0');
}

/** @param {number} seconds at least a minute */
function spellDuration(seconds) {
  const s = Math.round(seconds);

  if (s < 3600) return `${Math.floor(s / 60)}m${twoPlaces(s % 60)}s`;
  if (s < 86400) return `${Math.floor(s / 3600)}h${twoPlaces(s % 3600 / 60)}m`;
  return `${Math.floor(s / 86400)}d${twoPlaces(s % 86400 / 3600)}h`;
}

/** @param {number} hours @param {string} noun as in "2.59 core-seconds" */
function spellHours(hours, noun) {
  if (hours >= 1 || hours === 0) return `${threeDigits(hours)} ${noun}-hours`;
  return hours >= 1 / 60 ? `${threeDigits(60 * hours)} ${noun}-minutes` :
                           `${threeDigits(3600 * hours)} ${noun}-seconds`;
}

/** @param {number} amount */
function spellMoney(amount) {
  const digits = {minimumFractionDigits: 2, maximumFractionDigits: 2};

  return amount > 0 && amount < 0.005 ? 'under 0.01' :
                                        amount.toLocaleString('en-US', digits);
}

/** @param {Kind} kind @param {number} number @returns {string} */
function spellNumber(kind, number) {
  const unit = unitFor(kind, number || 1);

  if (kind === 'text') return String(number);
  if (kind === 'flag') return number ? 'yes' : 'no';
  if (kind === 'integer') return Math.round(number).toLocaleString('en-US');
  if (kind === 'share')
    return `${(100 * number).toFixed(Math.abs(number) < 0.0995 ? 1 : 0)}%`;
  if (kind === 'change')
    return (Math.abs(number) < 0.0005 ? '' :
                number < 0            ? '−' :
                                        '+') +
        spellNumber('share', Math.abs(number));
  if (kind === 'money') return spellMoney(number);
  if (kind === 'coreHours') return spellHours(number, 'core');
  if (kind === 'nodeHours') return spellHours(number, 'node');
  if (kind === 'seconds' && number >= 120) return spellDuration(number);
  if (unit.name === 'B') return `${Math.round(number)}\u00a0B`;
  return `${threeDigits(number / unit.size)}\u00a0${unit.name}`.trim();
}

/** @param {Kind} kind @param {Value} value */
export function spell(kind, value) {
  if (typeof value === 'string') return value;
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  if (!isKnown(value)) return MISSING;
  const text = spellNumber(kind, numberOf(value));
  const marks =
      (isLowerBound(value) ? '≥\u00a0' : '') + (isEstimate(value) ? '~' : '');

  return marks && text.startsWith('under') ? `${marks}0.00` : marks + text;
}

/**
 * spell(), styled by the value's quality.
 * @param {Kind} kind
 * @param {Value} value
 */
export function figure(kind, value) {
  const text = spell(kind, value);

  if (!isKnown(value))
    return html('span', {class: 'missing', title: 'not known'}, text);
  if (isEstimate(value))
    return html('span', {class: 'estimate', title: 'an estimate'}, text);
  return text;
}

/** @param {number} count @param {string} noun as in "1 node", "2 nodes" */
export function counted(count, noun) {
  return `${spell('integer', count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** @param {string} clause which gets a capital and a full stop */
export function sentence(clause) {
  return clause.replace(/^[a-z](?=[a-z]*[ ,])/, first => first.toUpperCase())
      .replace(/\.?$/, '.');
}
