// Runs a machine under GDB. Stepping needs Renode's own scheduler, so here the
// guest runs freely, and waits only when it has something to tell voln-vp.
namespace Antmicro.Renode.Peripherals.VolnVP
{
    using System;
    using System.Linq;
    using System.Net;
    using System.Net.Sockets;
    using System.Threading;

    using Antmicro.Renode.Core;
    using Antmicro.Renode.Exceptions;
    using Antmicro.Renode.Utilities;

    internal sealed class Debugger : IScheduler
    {
        public Debugger(Machine machine, Link link, int port)
        {
            this.machine = machine;
            this.link = link;
            // Renode's server would listen on every interface, so it is given its socket.
            var socket = new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp) { NoDelay = true };
            try
            {
                socket.Bind(new IPEndPoint(IPAddress.Loopback, port));
            }
            catch(SocketException e)
            {
                throw new RecoverableException($"cannot listen for GDB on 127.0.0.1:{port}: {e.Message}");
            }
            Port = ((IPEndPoint)socket.LocalEndPoint).Port;
            socket.Listen(1);
            var server = new SocketServerProvider(telnetMode: false);
            Internals.Field<SocketServerProvider>("server").SetValue(server, socket);
            machine.LocalTimeSource.ExecuteInSerial = true;
            machine.StartGdbServer(server);
            new Thread(Internals.Method<SocketServerProvider, ThreadStart>(server, "ListenerThreadBody")) { IsBackground = true }.Start();
            EmulationManager.Instance.CurrentEmulation.StartAll();
        }

        // The process is ended instead: a debugged machine is never reused.
        public void Dispose() { }

        // Waiting releases the link to the cores' threads.
        public void Run(ulong until) => Monitor.Wait(link, 10);

        public void Stop() => Monitor.PulseAll(link);

        public void Intervene(Action action) => machine.LocalTimeSource.ExecuteInNearestSyncedState(_ => action());

        public int Port { get; }

        public ulong Instructions => machine.SystemBus.GetCPUs().Aggregate(0UL, (sum, cpu) => sum + cpu.ExecutedInstructions);

        private readonly Machine machine;
        private readonly Link link;
    }
}
