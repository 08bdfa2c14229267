"""The `foveal-hub` command. Each command's module imports what is heavy inside the command."""

from ...device.cli.base import CommandTable

COMMANDS = {
    "demo": "page:demo",
    "serve": "serve:serve",
    "link": "page:link",
    "password": "page:password",
    "token": "page:token",
    "cameras": "cameras:cameras",
    "events": "cameras:events",
    "snapshot": "cameras:snapshot",
    "inbox": "people:inbox",
    "settle": "people:settle",
    "people": "people:people",
    "why": "people:why",
    "enrol": "people:enrol",
    "label": "people:label",
    "rename": "people:rename",
    "merge": "people:merge",
    "undo": "people:undo",
    "forget": "people:forget",
    "concepts": "concepts:concepts",
    "mark": "concepts:mark",
    "learn": "concepts:learn",
    "rollout": "rollouts:rollout",
    "rollouts": "rollouts:rollouts",
    "halt": "rollouts:halt",
    "resume": "rollouts:resume",
    "rollback": "rollouts:rollback",
    "bundles": "rollouts:bundles",
    "camera-groups": "rollouts:camera_groups",
    "key": "rollouts:key",
    "setup": "access:setup",
    "join": "access:join",
    "grant": "access:grant",
    "revoke": "access:revoke",
    "clients": "access:clients",
    "backup": "backup:backup",
    "restore": "backup:restore",
}

main = CommandTable(
    __name__, COMMANDS, name="foveal-hub", help="Label once for every camera, and update them."
)
