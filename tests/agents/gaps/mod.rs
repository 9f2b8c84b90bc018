//! Calls that only one agent has, or reads in a way of its own, meet the gates as what they are.

mod claude;
mod codex;
pub mod files;
mod gemini;
mod hermes;
mod omp;
mod opencode;
mod pi;
mod plugins;
