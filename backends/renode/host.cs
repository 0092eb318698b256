// The host: makes, runs and clears machines on voln-vp's orders, over the
// descriptors that it inherited.
namespace Antmicro.Renode.Peripherals.VolnVP
{
    using System;
    using System.IO;
    using System.Linq;
    using System.Reflection;
    using System.Runtime.CompilerServices;
    using System.Runtime.ExceptionServices;
    using System.Runtime.Loader;
    using System.Threading;

    using Antmicro.Renode.Core;
    using Antmicro.Renode.Core.Structure;
    using Antmicro.Renode.Exceptions;
    using Antmicro.Renode.Logging;
    using Antmicro.Renode.Peripherals.Bus;
    using Antmicro.Renode.Peripherals.CPU;
    using Antmicro.Renode.Peripherals.UART;
    using Antmicro.Renode.Time;
    using Antmicro.Renode.Utilities;

    using Microsoft.Win32.SafeHandles;

    public static class HostCommands
    {
        // The plain way in, from Renode's own Monitor.
        public static void ServeVolnVP(this Emulation _)
        {
            Host.PlainMonitor = ObjectCreator.Instance.GetSurrogate<UserInterface.Monitor>();
            Logger.RemoveBackend(Logger.GetBackends()["memory"]);
            Host.Main();
        }
    }

    internal sealed class Host : LoggerBackend
    {
        // The fast way in, before Renode's Main: does only the part of its start-up that we need.
        public static void Boot()
        {
            // A second core compiles, ahead of need, the methods that the last run used.
            AssemblyLoadContext.Default.SetProfileOptimizationRoot(Path.GetDirectoryName(typeof(Host).Assembly.Location));
            AssemblyLoadContext.Default.StartProfileOptimization("jit-profile");
            StartRenode();
        }

        // Apart from Boot, so that Renode's types are not loaded before the profile starts.
        [MethodImpl(MethodImplOptions.NoInlining)]
        private static void StartRenode()
        {
            ConfigurationManager.Initialize(Path.Combine(Emulator.UserDirectoryPath, "config"));
            AppDomain.CurrentDomain.FirstChanceException += ShortenScan;
            EmulationManager.RebuildInstance();
            AppDomain.CurrentDomain.FirstChanceException -= ShortenScan;
            TypeManager.Instance.ScanFile(typeof(Host).Assembly.Location);
            Main();
        }

        // Renode looks for devices in every library beside it that is not on a list, and these hold none.
        // The list can be changed only while TypeManager starts, and our one cue then is its failed probe for Mono.
        private static void ShortenScan(object sender, FirstChanceExceptionEventArgs thrown)
        {
            var list = typeof(TypeManager).GetField("assemblyBlacklist", BindingFlags.Static | BindingFlags.NonPublic);
            if(thrown.Exception is DllNotFoundException && TypeManager.Instance == null && list?.GetValue(null) is string[] skipped)
            {
                var deviceless = new[]
                {
                    "AsyncIO", "FlatBuffers", "GLib-2.0", "GObject-2.0", "Gst-1.0", "GstApp-1.0", "GstBase-1.0", "Mono.Posix", "Mono.Unix",
                    "SampleCommandPlugin", "TracePlugin", "WiresharkPlugin",
                };
                list.SetValue(null, skipped.Concat(deviceless.Select(name => $"/{name}.dll")).ToArray());
            }
        }

        public static void Main()
        {
            // Renode seeds its models' random numbers from the name of their thread.
            Thread.CurrentThread.Name = "voln-vp";
            var host = new Host();
            Logger.AddBackend(host, "voln-vp");
            try
            {
                host.link.Call(new Message { Op = Op.Hello }, host.Serve);
            }
            catch(EndOfStreamException)
            {
                // voln-vp has ended.
            }
            Environment.Exit(0);
        }

        public static UserInterface.Monitor PlainMonitor { get; set; }

        public override void Log(LogEntry entry)
        {
            if(entry.Type < LogLevel.Info)
            {
                return;
            }
            var text = $"{entry.ObjectName}\0{entry.Message}";
            // Waiting for the link could deadlock a thread that is not running the guest.
            if(bridge == null || !Monitor.TryEnter(link, 100))
            {
                if(entry.Type >= LogLevel.Warning)
                {
                    Console.Error.WriteLine(entry.FullMessage);
                }
                return;
            }
            try
            {
                bridge.Call(new Message { Op = Op.Log, A = (ulong)(entry.Type.NumericLevel + 1), B = AddressOf(entry.SourceId) }, text);
            }
            finally
            {
                Monitor.Exit(link);
            }
        }

        private static Stream Descriptor(int number, FileAccess access) => new FileStream(new SafeFileHandle((IntPtr)number, false), access, 0);

        private Message Serve(in Message call)
        {
            var words = call.Op >= Op.Include ? link.Text(call).Split('\0') : null;
            switch(call.Op)
            {
            case Op.Include:
                Assembly.LoadFrom(words[0]);
                TypeManager.Instance.ScanFile(words[0]);
                return default;
            case Op.Load:
                Emulation.SetSeed(1);
                machine = new Machine();
                if(call.A == 0)
                {
                    Clock.Install(machine);
                }
                Emulation.AddMachine(machine, "board");
                Adopt(words.Skip(1));
                using(call.C == 0 ? null : new Parking(machine, call.B, call.C))
                {
                    scripts.Load(words[0]);
                }
                return default;
            case Op.Restore:
                Emulation.SetSeed(1);
                EmulationManager.Instance.Load(Path.Combine(words[0], "machine"));
                machine = (Machine)Emulation.Machines.Single();
                Adopt(words.Skip(1));
                scripts.ResetCommands.AddRange(File.ReadAllLines(Path.Combine(words[0], "reset")));
                return default;
            case Op.Enter:
                Enter(call.A, allCores: call.B != 0, vectorTable: call.C != 0 ? call.D : (ulong?)null);
                return default;
            case Op.Store:
                machine.SystemBus.WriteDoubleWord(call.A, (uint)call.B);
                return default;
            case Op.Peek:
                bridge.Apply(call);
                return new Message { A = Peek(call.A) };
            case Op.Start:
                Prepare(words[0], semihosting: call.A != 0);
                Resume(gdbPort: (int)call.B);
                return Progress;
            case Op.Run:
                bridge.Apply(call);
                scheduler.Run(call.A);
                return Progress;
            case Op.Input:
                var character = (byte)call.A;
                scheduler.Intervene(() => console.WriteChar(character));
                return default;
            case Op.Locate:
                return new Message { A = Locate() };
            case Op.Reset:
                scheduler.Intervene(machine.Reset);
                return default;
            case Op.Save:
                Save(words[0]);
                return default;
            case Op.Clear:
                Release();
                EmulationManager.Instance.Clear();
                (machine, scripts, console, coverage, semihosts) = (null, null, null, null, null);
                // Writes the JIT profile, if one is being recorded.
                AssemblyLoadContext.Default.StartProfileOptimization(null);
                return new Message { A = (ulong)Environment.WorkingSet, B = Scripts.LoadedCode ? 1UL : 0 };
            case Op.Cover:
                coverage = new Coverage(machine, report => link.Call(report, Serve));
                return default;
            default:
                return bridge.Serve(call);
            }
        }

        private void Adopt(System.Collections.Generic.IEnumerable<string> directories)
        {
            scripts = new Scripts(machine, directories);
            Directory.SetCurrentDirectory(directories.First());
            Connect();
        }

        private void Connect()
        {
            machine.MachineReset += OnReset;
            bridge = new Bridge(machine, link, Serve) { StopGuest = () => scheduler?.Stop() };
            foreach(var device in machine.GetPeripheralsOfType<Device>())
            {
                device.Attach(bridge);
            }
        }

        // Leaves the machine at rest, with nothing in it that refers to this process.
        private void Release()
        {
            coverage?.Rest();
            bridge?.Dispose();
            bridge = null;
            scheduler?.Dispose();
            scheduler = null;
            if(console != null)
            {
                console.CharReceived -= OnOutput;
            }
            if(machine != null)
            {
                machine.MachineReset -= OnReset;
            }
        }

        private void Prepare(string consoleName, bool semihosting)
        {
            var uarts = machine.GetPeripheralsOfType<IUART>().ToDictionary(uart => machine.TryGetLocalName(uart, out var name) ? name : uart.ToString());
            if(!uarts.TryGetValue(consoleName == "" && uarts.Count == 1 ? uarts.Keys.Single() : consoleName, out console))
            {
                throw new RecoverableException($"console under [machine] must name one of the platform's UARTs ({string.Join(", ", uarts.Keys)})");
            }
            if(!CPUs.Any())
            {
                throw new RecoverableException("the platform has no CPU");
            }
            semihosts = CPUs.OfType<Arm>().Where(_ => semihosting).Select(cpu => new Semihosting(cpu, call => bridge.Call(call))).ToArray();
        }

        private void Resume(int gdbPort = 0)
        {
            console.CharReceived += OnOutput;
            scheduler = machine.ClockSource is Clock ? new Scheduler(machine, bridge, link) : new Debugger(machine, link, gdbPort);
        }

        private void Save(string directory)
        {
            if(Scripts.LoadedCode)
            {
                throw new RecoverableException("another process would lack the code that the platform's preinit block loaded");
            }
            Release();
            try
            {
                EmulationManager.Instance.Save(Path.Combine(directory, "machine"));
                File.WriteAllLines(Path.Combine(directory, "reset"), scripts.ResetCommands);
            }
            finally
            {
                Connect();
                Resume();
            }
        }

        private void Enter(ulong address, bool allCores, ulong? vectorTable)
        {
            foreach(var cpu in allCores ? CPUs : CPUs.Take(1))
            {
                if(vectorTable.HasValue && cpu is CortexM cortexM)
                {
                    cortexM.VectorTableOffset = (uint)vectorTable;
                }
                else
                {
                    cpu.PC = address;
                }
            }
        }

        private uint Peek(ulong address)
        {
            var cpu = CPUs.First();
            if(cpu is TranslationCPU translator && translator.TryTranslateAddress(address, MpuAccess.Read, out var physical))
            {
                address = physical;
            }
            if(machine.SystemBus.WhatIsAt(address, cpu) == null)
            {
                throw new RecoverableException($"nothing is mapped at 0x{address:x}");
            }
            return machine.SystemBus.ReadDoubleWord(address, cpu);
        }

        private ulong Locate()
        {
            var cpu = bridge.CurrentCPU ?? CPUs.First();
            return cpu.PC.RawValue;
        }

        // The address of the peripheral that logged, plus two; one for a part of a CPU; or zero if it has no one address.
        private ulong AddressOf(int source)
        {
            if(!Emulation.CurrentLogger.TryGetName(source, out var name, out _) || !machine.TryGetByName<IPeripheral>(name, out var found))
            {
                return 0;
            }
            if(found is IBusPeripheral peripheral)
            {
                var points = machine.SystemBus.GetRegistrationPoints(peripheral).ToList();
                return points.Count == 1 ? points[0].Range.StartAddress - points[0].Offset + 2 : 0;
            }
            return found is ICPU || machine.GetParentPeripherals(found).Any(parent => parent is ICPU) ? 1UL : 0;
        }

        private void OnOutput(byte character) => bridge.Call(new Message { Op = Op.Console, A = character });

        private void OnReset(IMachine _) => scripts.RunResetCommands();

        private Message Progress => new Message
        {
            A = machine.ClockSource.CurrentValue.Ticks,
            B = scheduler.Instructions,
            D = link.Interrupted ? CPUs.First().PC.RawValue + 1 : 0,
            C = (ulong)((scheduler as Debugger)?.Port ?? 0),
        };

        private IOrderedEnumerable<ICPU> CPUs => machine.SystemBus.GetCPUs().OrderBy(machine.SystemBus.GetCPUSlot);

        private static Emulation Emulation => EmulationManager.Instance.CurrentEmulation;

        private Machine machine;
        private Scripts scripts;
        private Bridge bridge;
        private IScheduler scheduler;
        private IUART console;
        private Coverage coverage;
        private Semihosting[] semihosts;

        private readonly Link link = new Link((IntPtr)3, Descriptor(4, FileAccess.Read), Descriptor(5, FileAccess.Write));
    }
}

// .NET runs this, by its name, when DOTNET_STARTUP_HOOKS names the assembly.
internal static class StartupHook
{
    public static void Initialize() => Antmicro.Renode.Peripherals.VolnVP.Host.Boot();
}
