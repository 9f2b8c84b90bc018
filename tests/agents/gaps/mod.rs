//! Calls that only one agent has, or reads in a way of its own, meet the gates as what they are.

mod claude;
mod codex;
mod copilot;
mod droid;
pub mod files;
mod gemini;
mod grok;
mod hermes;
mod kilo;
mod kimi;
mod omp;
mod opencode;
mod pi;
mod plugins;
mod qwen;
mod timing;
