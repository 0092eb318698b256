// The bridge: attaches device models that run in voln-vp to a Renode machine.
// It knows no device.
namespace Antmicro.Renode.Peripherals.VolnVP
{
    using System;
    using System.Collections.Generic;
    using System.Diagnostics;
    using System.IO;
    using System.Runtime.CompilerServices;

    using Antmicro.Migrant;
    using Antmicro.Renode.Core;
    using Antmicro.Renode.Exceptions;
    using Antmicro.Renode.Logging;
    using Antmicro.Renode.Peripherals.Bus;
    using Antmicro.Renode.Peripherals.CPU;
    using Antmicro.Renode.Time;

    // One bus window of a model, and its interrupt lines.
    public sealed class Device : IBytePeripheral, IWordPeripheral, IDoubleWordPeripheral, IQuadWordPeripheral, IKnownSize, INumberedGPIOOutput
    {
        public Device(IMachine machine, string name, long size)
        {
            Name = name;
            Size = size;
            var outputs = new Dictionary<int, IGPIO>();
            foreach(var level in Attach(Bridge.Of(machine)))
            {
                var line = new GPIO();
                line.Set(level != 0);
                outputs.Add(outputs.Count, line);
            }
            Connections = outputs;
        }

        // Returns the level of each interrupt line, which may be high from power-on.
        public byte[] Attach(Bridge bridge)
        {
            (this.bridge, id, known) = (bridge, bridge.Open(this, out var levels), new KnownRead[64]);
            return levels;
        }

        // The bridge resets all models at once.
        public void Reset() { }

        public byte ReadByte(long offset) => (byte)Read(offset, 1);

        public ushort ReadWord(long offset) => (ushort)Read(offset, 2);

        public uint ReadDoubleWord(long offset) => (uint)Read(offset, 4);

        public ulong ReadQuadWord(long offset) => Read(offset, 8);

        public void WriteByte(long offset, byte value) => Cross(Op.Write, offset, 1, value);

        public void WriteWord(long offset, ushort value) => Cross(Op.Write, offset, 2, value);

        public void WriteDoubleWord(long offset, uint value) => Cross(Op.Write, offset, 4, value);

        public void WriteQuadWord(long offset, ulong value) => Cross(Op.Write, offset, 8, value);

        public string Name { get; }

        public long Size { get; }

        public IReadOnlyDictionary<int, IGPIO> Connections { get; }

        // A read that the model calls stable is answered here, until something
        // happens that could change a model.
        private ulong Read(long offset, ulong size)
        {
            var slot = (offset >> 2 ^ offset >> 14) & (known.Length - 1);
            var last = known[slot];
            if(last != null && last.Epoch == bridge.Epoch && last.Offset == offset && last.Size == size)
            {
                return last.Value;
            }
            var answer = Cross(Op.Read, offset, size, 0);
            if((answer.C & Bridge.Stable) != 0)
            {
                known[slot] = new KnownRead { Epoch = answer.D, Offset = offset, Size = size, Value = answer.A };
            }
            return answer.A;
        }

        private Message Cross(Op op, long offset, ulong size, ulong value)
            => bridge.Call(new Message { Op = op, A = id, B = (ulong)offset, C = size, D = value });

        [Transient]
        private Bridge bridge;
        [Transient]
        private KnownRead[] known;
        private ulong id;

        private sealed class KnownRead
        {
            public ulong Epoch, Size, Value;
            public long Offset;
        }
    }

    public sealed class Bridge : IDisposable
    {
        public static Bridge Of(IMachine machine) => bridges.TryGetValue(machine, out var bridge) ? bridge
            : throw new ConstructionException("This platform has devices that voln-vp serves: run `machine ServeModels` before loading it");

        public Bridge(IMachine machine, Link link, Handler host = null)
        {
            this.machine = machine;
            this.link = link;
            this.host = host;
            serve = Serve;
            SyncTime = () => CurrentCPU?.SyncTime();
            bridges.Add(machine, this);
            machine.MachineReset += OnReset;
        }

        // Leaves nothing in the machine that refers to this process, so that it can be saved.
        public void Dispose()
        {
            bridges.Remove(machine);
            machine.MachineReset -= OnReset;
            machine.ClockSource.TryRemoveClockEntry(OnAlarm);
        }

        // Returns the number of the device's window.
        public ulong Open(Device device, out byte[] levels)
        {
            var window = Call(new Message { Op = Op.Open }, device.Name);
            devices[window.A] = device;
            levels = link.Bytes(window);
            return window.A;
        }

        // Calls voln-vp at the current guest time.
        public Message Call(Message call, string text = null)
        {
            SyncTime();
            // Alarms arrive holding the clock's lock, so it is always taken before the link's.
            machine.ClockSource.ExecuteInLock(() =>
            {
                lock(link)
                {
                    call.E = machine.ClockSource.CurrentValue.Ticks;
                    call.Length = text == null ? 0 : link.Put(text);
                    call = link.Call(call, serve);
                    Apply(call);
                }
            });
            return call;
        }

        // Acts on what every answer carries: the next alarm in B, flags in C and the epoch in D.
        public void Apply(in Message answer)
        {
            Epoch = answer.D;
            if(answer.B != alarm)
            {
                SetAlarm(answer.B);
            }
            if((answer.C & Stop) != 0)
            {
                StopGuest?.Invoke();
            }
        }

        public Message Serve(in Message call)
        {
            switch(call.Op)
            {
            case Op.SetLine:
                devices[call.A].Connections[(int)call.B].Set(call.C != 0);
                return default;
            case Op.ReadMemory:
                RequireMemory(call.A, call.B);
                return new Message { Length = link.Put(machine.SystemBus.ReadBytes(call.A, (int)call.B)) };
            case Op.WriteMemory:
                RequireMemory(call.A, (ulong)call.Length);
                machine.SystemBus.WriteBytes(link.Bytes(call), call.A);
                return default;
            case Op.CheckMemory:
                RequireMemory(call.A, call.B);
                return default;
            case Op.RequestReset:
                machine.RequestReset();
                return default;
            default:
                return host(call);
            }
        }

        public ICPU CurrentCPU => machine.SystemBus.TryGetCurrentCPU(out var cpu) && cpu.OnPossessedThread ? cpu : null;

        // Counts the events that may have changed a model.
        public ulong Epoch { get; private set; }

        public Action SyncTime { get; set; }

        public Action StopGuest { get; set; }

        public const ulong Stop = 1, Stable = 2;

        // Renode would only warn, and skip the bytes that are not there.
        private void RequireMemory(ulong address, ulong size)
        {
            for(ulong done = 0; done < size;)
            {
                var found = machine.SystemBus.WhatIsAt(address + done);
                if(!(found?.Peripheral is IMemory))
                {
                    throw new RecoverableException($"there is no memory at 0x{address + done:x}");
                }
                done = found.RegistrationPoint.Range.EndAddress - address + 1;
            }
        }

        private void SetAlarm(ulong time)
        {
            alarm = time;
            var now = machine.ClockSource.CurrentValue.Ticks;
            var entry = new ClockEntry(time > now ? time - now : 1, (long)TimeInterval.TicksPerSecond, OnAlarm, machine, "voln-vp",
                enabled: time != Never, workMode: WorkMode.OneShot);
            machine.ClockSource.ExchangeClockEntryWith(OnAlarm, _ => entry, () => entry);
            // The running core was told how far it may go before this alarm was known.
            (CurrentCPU as IControllableCPU)?.RequestReturn();
        }

        private void OnAlarm()
        {
            alarm = Never;
            Call(new Message { Op = Op.Alarm });
        }

        private void OnReset(IMachine _) => Call(new Message { Op = Op.WasReset });

        private ulong alarm = Never;
        private readonly IMachine machine;
        private readonly Link link;
        private readonly Handler host, serve;
        private readonly Dictionary<ulong, Device> devices = new Dictionary<ulong, Device>();

        private static readonly ConditionalWeakTable<IMachine, Bridge> bridges = new ConditionalWeakTable<IMachine, Bridge>();

        private const ulong Never = 0;
    }

    public static class BridgeCommands
    {
        // For Renode on its own: starts voln-vp to serve a board's models until the machine is cleared.
        public static void ServeModels(this Machine machine, string program, string root, string board, string config = "")
        {
            using var memory = new FileStream(Path.GetTempFileName(), FileMode.Open, FileAccess.ReadWrite, FileShare.ReadWrite, 1, FileOptions.DeleteOnClose);
            memory.SetLength(Link.HeaderSize + Link.Capacity);
            var start = new ProcessStartInfo(program) { RedirectStandardInput = true, RedirectStandardOutput = true };
            foreach(var argument in new[] { "serve-models", "--", memory.Name, root, board, config })
            {
                start.ArgumentList.Add(argument);
            }
            Process server;
            try
            {
                server = Process.Start(start);
            }
            catch(Exception e)
            {
                throw new RecoverableException($"Cannot start {program}: {e.Message}");
            }
            var link = new Link(memory.SafeFileHandle.DangerousGetHandle(), server.StandardOutput.BaseStream, server.StandardInput.BaseStream);
            var bridge = new Bridge(machine, link, (in Message call) =>
            {
                machine.Log(LogLevel.Warning, "{0}", link.Text(call));
                return default;
            });
            machine.StateChanged += (_, change) =>
            {
                if(change.CurrentState == MachineStateChangedEventArgs.State.Disposed)
                {
                    server.StandardInput.Close();
                }
            };
            try
            {
                // The first call waits until the server has the file open.
                bridge.Call(new Message { Op = Op.Alarm });
            }
            catch(EndOfStreamException)
            {
                throw new RecoverableException($"{program} could not serve the models of board {board}");
            }
        }
    }
}
