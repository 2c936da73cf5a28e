// The plugin API, for editors. Name this file in a `jsconfig.json` or in `/// <reference path="..." />`.

// oxlint-disable typescript/triple-slash-reference
/// <reference path="plugin/agent.d.ts" />
/// <reference path="plugin/command-line.d.ts" />
/// <reference path="plugin/cordis.d.ts" />
/// <reference path="plugin/delegation.d.ts" />
/// <reference path="plugin/files.d.ts" />
/// <reference path="plugin/helpers.d.ts" />
/// <reference path="plugin/llm.d.ts" />
/// <reference path="plugin/lsp.d.ts" />
/// <reference path="plugin/processes.d.ts" />
/// <reference path="plugin/registries.d.ts" />
/// <reference path="plugin/schemastery.d.ts" />
/// <reference path="plugin/session.d.ts" />
/// <reference path="plugin/state.d.ts" />
/// <reference path="plugin/storage.d.ts" />
/// <reference path="plugin/terminals.d.ts" />
/// <reference path="plugin/tools.d.ts" />
/// <reference path="plugin/user.d.ts" />
/// <reference path="plugin/web.d.ts" />
