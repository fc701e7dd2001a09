"""A real SMTP server on this machine."""

import socket
from contextlib import contextmanager
from email import message_from_bytes, policy

from aiosmtpd.controller import Controller


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Inbox:
    def __init__(self):
        self.port, self.mails = free_port(), []
        self.address = f"127.0.0.1:{self.port}"

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("nobody@"):
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.mails.append((envelope.rcpt_tos, message_from_bytes(envelope.content, policy=policy.default)))
        return "250 OK"


@contextmanager
def mail_server(**settings):
    controller = Controller(inbox := Inbox(), "127.0.0.1", inbox.port, server_hostname="localhost", **settings)
    controller.start()
    try:
        yield inbox
    finally:
        controller.stop()
