// Runs a platform's init, preinit and reset blocks. Renode's Monitor takes
// most of a second to start, so it is made only for a platform that has some.
namespace Antmicro.Renode.Peripherals.VolnVP
{
    using System;
    using System.Collections.Generic;
    using System.IO;
    using System.Linq;
    using System.Text.RegularExpressions;

    using Antmicro.Renode.Core;
    using Antmicro.Renode.Exceptions;
    using Antmicro.Renode.PlatformDescription;
    using Antmicro.Renode.PlatformDescription.Syntax;
    using Antmicro.Renode.PlatformDescription.UserInterface;
    using Antmicro.Renode.UserInterface;
    using Antmicro.Renode.Utilities;

    internal sealed class Scripts : IScriptHandler
    {
        // Files are looked for in the last of the directories first.
        public Scripts(Machine machine, IEnumerable<string> directories)
        {
            this.machine = machine;
            this.directories = new Stack<string>(directories);
        }

        public void Load(string description)
        {
            var paths = new PlatformDescriptionMachineExtensions.UsingResolver(directories);
            new CreationDriver(machine, paths, this).ProcessDescription(description);
        }

        public void Execute(IScriptable entry, IEnumerable<string> statements, Action<string> fail)
        {
            LoadedCode |= entry == null;
            Commands(entry, statements, fail).ForEach(command => Run(command, fail));
        }

        public void RegisterReset(IScriptable entry, IEnumerable<string> statements, Action<string> fail)
            => ResetCommands.AddRange(Commands(entry, statements, fail));

        public void RunResetCommands() => ResetCommands.ForEach(command => Run(command, Throw));

        public bool ValidateIsEntry(IScriptable entry, string section, out string message)
            => new MonitorScriptHandler(machine, null).ValidateIsEntry(entry, section, out message);

        public IDisposable PushDirectory(string directory)
        {
            directories.Push(directory);
            return DisposableWrapper.New(() => directories.Pop());
        }

        // Whether users' code was loaded, whose types and globals outlive the machine.
        public static bool LoadedCode { get; private set; }

        public List<string> ResetCommands { get; } = new List<string>();

        private static void Throw(string message) => throw new RecoverableException(message);

        private List<string> Commands(IScriptable entry, IEnumerable<string> statements, Action<string> fail)
        {
            var subject = "";
            var owner = (entry as Entry)?.Variable.Value;
            if(owner is Machine)
            {
                subject = Machine.MachineKeyword;
            }
            else if(owner != null && !machine.TryGetAnyName((IPeripheral)owner, out subject))
            {
                fail("only a registered peripheral can have an init or reset block");
            }
            var commands = new List<string>();
            foreach(var statement in statements)
            {
                if(!statement.Contains("http://") && !statement.Contains("https://"))
                {
                    commands.Add($"{subject} {statement}");
                }
                // Many stock platforms fetch an SVD file, to name registers in warnings.
                else if(!statement.Contains("ApplySVD"))
                {
                    fail($"{statement}: a run downloads nothing; fetch the file, and name your copy");
                }
            }
            return commands;
        }

        // Renode would paste the directory in as a bare path, which a semicolon ends.
        private string ExpandOrigin(string command) => Regex.Replace(command, @"(?<=\s)\$ORIGIN(/(?:\\ |[^\s;])*)",
            found => '"' + (directories.Peek() + found.Groups[1].Value.Replace(@"\ ", " ")).Replace("\"", "\\\"") + '"');

        private void Run(string command, Action<string> fail)
        {
            if(monitor == null)
            {
                // A new Monitor moves to Renode's directory, and refuses to start in one whose name has a semicolon.
                var working = Directory.GetCurrentDirectory();
                Directory.SetCurrentDirectory("/");
                monitor = Host.PlainMonitor ?? new Monitor();
                Directory.SetCurrentDirectory(working);
                ObjectCreator.Instance.OpenContext().RegisterSurrogate(typeof(Monitor), monitor);
            }
            var output = new CommandInteractionEater();
            monitor.Interaction = output;
            monitor.Machine = machine;
            var entered = directories.Reverse().Select(monitor.PushDirectory).ToList();
            var parsed = monitor.Parse(ExpandOrigin(command));
            entered.ForEach(directory => directory.Dispose());
            // The Monitor reports some errors only by printing them.
            if(!parsed || output.HasError)
            {
                fail($"{command.Trim()}: {output.GetError().Trim()}");
            }
        }

        private readonly Machine machine;
        private readonly Stack<string> directories;

        private static Monitor monitor;
    }
}
