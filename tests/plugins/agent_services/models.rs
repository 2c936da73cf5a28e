//! What plugins tell one another, and qdsh, about the models that they provide.

use serde_json::json;

use super::{probe, probe_with, with_plugin};
use crate::support::*;

const ADAPTER: &str = "let calls = 0
const adapter = {
  providerInfo: id => ({ id, name: 'Mine' }),
  providerRetryPolicy: () => ({ mode: 'normal', maxRetries: 1, retryableCodes: ['BUSY'], initialDelayMs: 1, maxDelayMs: 1, jitterRatio: 0 }),
  listModels: async provider => [{ provider, id: 'm', name: 'Model', cost: { input: 1, output: 2 } }],
  async *stream() {
    if (calls++ === 0) throw Object.assign(new Error('busy'), { code: 'BUSY' })
    yield { type: 'block-start', index: 0, blockType: 'text' }
    yield { type: 'block-end', index: 0, block: { type: 'text', text: 'hello' } }
    yield { type: 'usage', usage: { inputTokens: 1000000, outputTokens: 0 } }
    yield { type: 'finish', reason: { kind: 'stop' } }
  },
}\n";

#[test]
fn the_providers_of_the_first_release_are_listed_without_a_key_but_their_models_are_not() {
    let body = "probe(async () => [ctx.llm.listProviders().map(({ id }) => id).sort(),
          await ctx.llm.listModels('openai'), (await ctx.llm.listModels('anthropic')).length > 0])";
    let world = with_plugin(World::new().env("ANTHROPIC_API_KEY", "sk-unused"), "llm", body);
    let listed = ["anthropic", "deepseek-official", "openai", "openrouter"];
    assert_eq!(probe_with(&world, |_| done()), json!([listed, [], true]));
}

#[test]
fn providers_are_described_and_announced() {
    let body = "probe(async () => {
          const { llm } = ctx, entry = { provider: 'mine', displayName: 'Mine', settingsNs: 'mine', settingsPath: [] }
          let updates = 0
          ctx.on('llm/adapters-updated', () => updates++)
          const stop = llm.registerAdapter(['mine'], adapter)
          llm.registerConfigurableProviders([entry])
          llm.registerModelDiscovery('mine', async () => [{ id: 'a' }, { id: 'a' }])
          const seen = [llm.listProviders().slice(-1).map(({ name }) => name), (await llm.listModels('mine'))[0].name, llm.providerRetryPolicy('mine').maxRetries,
            llm.listConfigurableProviders().length, await llm.discoverModels('mine', { provider: 'mine' }),
            await code(() => llm.registerConfigurableProviders([entry]))]
          stop()
          return [...seen, updates, await code(() => llm.providerRetryPolicy('mine'))]
        })";
    let expected = json!([["Mine"], "Model", 1, 1, [{ "id": "a" }], "DUPLICATE_DIRECTORY", 3, "NO_ADAPTER"]);
    assert_eq!(probe("llm", &format!("{ADAPTER}{body}")), expected);
}

#[test]
fn an_adapter_sets_its_retries_and_its_price() {
    let world =
        with_plugin(World::new(), "llm", &format!("{ADAPTER}ctx.llm.registerAdapter(['mine'], adapter)"));
    let run = world.workflow("return await agent('Hi.')", &["--model", "mine/m", "--max-cost", "5"]);
    run.ok().stdout.has("hello");
    run.stderr.has("$1.00");
}

#[test]
fn an_adapter_is_told_whose_request_it_answers() {
    let body = "const stream = adapter.stream
        adapter.stream = async function* (options) {
          const text = `known: ${ctx.get('sessions').get(options.sessionId)?.header.delegationDepth}`
          for await (const chunk of stream()) yield chunk.block ? { ...chunk, block: { type: 'text', text } } : chunk
        }
        ctx.llm.registerAdapter(['mine'], adapter)";
    let world = with_plugin(World::new(), "llm", &format!("{ADAPTER}{body}"));
    world.workflow("return await agent('Hi.')", &["--model", "mine/m"]).ok().stdout.has("known: 1");
}
