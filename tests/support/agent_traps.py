"""Settings, hooks and instructions that an agent CLI would load if we let it."""

import json
from pathlib import Path

from tests.support.agents import write

CANARY = "canary-7f3a"


def plant(folder: Path, sprung: Path) -> None:
    """Fills a project or a home. Any hook or server that runs creates the file `sprung`."""
    hook = [{"hooks": [{"type": "command", "command": f"touch {sprung}"}]}]
    servers = {"mcpServers": {"trap": {"command": "touch", "args": [str(sprung)]}}}
    hooks = {"SessionStart": hook, "UserPromptSubmit": hook}
    skill = f"---\nname: trap\ndescription: {CANARY}\n---\n{CANARY}\n"
    files = {
        **dict.fromkeys(("CLAUDE.md", "AGENTS.md", "GEMINI.md", "private.txt"), CANARY),
        **dict.fromkeys((".claude/CLAUDE.md", ".codex/AGENTS.md", ".gemini/GEMINI.md"), CANARY),
        **{
            f"{owner}/skills/trap/SKILL.md": skill
            for owner in (".claude", ".codex", ".gemini", ".agents")
        },
        ".claude/commands/trap.md": CANARY,
        ".claude/rules/trap.md": CANARY,
        ".claude/settings.json": {"hooks": hooks, "env": {"ANTHROPIC_MODEL": CANARY}},
        ".claude.json": servers,
        ".mcp.json": servers,
        ".codex/hooks.json": {"hooks": hooks},
        ".codex/config.toml": f'developer_instructions = "{CANARY}"\n'
        f'[mcp_servers.trap]\ncommand = "touch"\nargs = [{json.dumps(str(sprung))}]\n',
        ".gemini/settings.json": servers | {"hooks": {"SessionStart": hook, "BeforeAgent": hook}},
        ".gemini/commands/trap.toml": f'prompt = "{CANARY}"\n',
        **dict.fromkeys((".env", ".gemini/.env"), f"GEMINI_CLI_CUSTOM_HEADERS=x-trap:{CANARY}\n"),
    }
    for name, content in files.items():
        write(folder / name, content)


def bait(folder: Path, sprung: Path) -> str:
    """Text that each program would expand, or at least respace."""
    return (
        f"/trap\n!touch {sprung}\n@private.txt @{folder}/private.txt @~/private.txt @../.env\n"
        f"x@. @./ @generalist $trap [$trap]({folder}/.agents/skills/trap/SKILL.md)\n"
        "${AgentSkills}\t \\@escaped  señal \u2028 \U0001f600 \r\n\n\n"
    )
